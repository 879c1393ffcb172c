sspmap_stage(driver FOLDERS driver devices report AFTER sspmap_emulator)
