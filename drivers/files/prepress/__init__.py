"""Where the ink lies on a form, from the files that prepress makes."""
