sspmap_stage(backends FOLDERS loihi lava spinnaker AFTER sspmap_mapping)

# Parts with build steps of their own.
foreach(part lava nir spinnaker)
  include(${part}/Build.cmake)
endforeach()
