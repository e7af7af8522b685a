# The installable library.
