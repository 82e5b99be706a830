"""The subcommands of `teasort`. Each imports its own libraries when it runs, so that `--help` is quick."""
