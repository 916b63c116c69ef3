"""One module a subcommand. Each imports heavy libraries only when it runs."""
