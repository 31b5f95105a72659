# Wireshark's dissectors read the captures that we write.
debian_packages tshark
