"""Starting and stopping a server, as a command or embedded in a program."""
