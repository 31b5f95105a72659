# Only the catalogue's parameter sets, in portable C: under a third of the files of a full build.
set(OQS_DIST_BUILD OFF CACHE BOOL "" FORCE)
set(OQS_OPT_TARGET generic CACHE STRING "" FORCE)
set(wanted
  KEM_bike_l1 KEM_bike_l3 KEM_bike_l5
  KEM_classic_mceliece_348864 KEM_classic_mceliece_460896 KEM_classic_mceliece_6688128
  KEM_classic_mceliece_6960119 KEM_classic_mceliece_8192128
  SIG_mayo_1 SIG_mayo_2 SIG_mayo_3 SIG_mayo_5
  SIG_uov_ov_Is SIG_uov_ov_Ip SIG_uov_ov_Ip_pkc SIG_uov_ov_III SIG_uov_ov_V)
set(OQS_MINIMAL_BUILD "${wanted}" CACHE STRING "" FORCE)
