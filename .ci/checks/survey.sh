# BIKE, Classic McEliece, MAYO and UOV run, with the catalogue's sizes. Only the crate that holds them is
# built again: liboqs is the slowest build of all.
source .ci/lib.sh
CMAKE_TOOLCHAIN_FILE=$PWD/.ci/checks/survey.cmake \
  cargo test --locked -p postroad-crypto --features survey --test crypto benchmark_only
