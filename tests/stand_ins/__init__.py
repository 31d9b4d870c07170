"""Stand-ins for CANN's tools and libraries. The product never uses them."""
