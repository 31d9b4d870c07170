"""The CANN toolkit on this machine, and the vendor package that is built with it."""
