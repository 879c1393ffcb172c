sspmap_stage(mapping FOLDERS loihi spinnaker AFTER sspmap_nef)
