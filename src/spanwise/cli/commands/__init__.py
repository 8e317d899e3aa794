"""Each module declares one command, passes its arguments on, and prints what comes back."""
