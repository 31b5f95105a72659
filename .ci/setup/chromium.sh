# The browser in which the tests open and drive report.html.
debian_packages chromium fonts-dejavu-core
