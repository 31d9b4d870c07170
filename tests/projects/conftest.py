# These projects are data. Their own tests run from a copy, as a user would run them.
collect_ignore = ["format_1"]
