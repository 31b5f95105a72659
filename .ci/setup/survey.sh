# What liboqs and its bindings build with.
debian_packages cmake make libclang-dev
