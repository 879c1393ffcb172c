sspmap_stage(nef FOLDERS lowering neurons fabric host sizing AFTER sspmap_frontend)
target_link_libraries(sspmap_nef PRIVATE Eigen3::Eigen)
