"""CxF3, and the spot inks of CxF/X-4."""
