"""Second opinions on saved answers, and folders and pages with which to publish them."""
