// Measured for arm-none-eabi-g++ 12.2.1 -O2. The target `kernel_cycles` writes this again.
// Each line has the cycles for each of a part, and those for having any.
cycles(Part::Neuron, 31, 0);
cycles(Part::Ensemble, 88, 0);
cycles(Part::Group, 178, 0);
cycles(Part::Tick, 357, 0);
cycles(Part::ExtraEncoder, 10, 0);
cycles(Part::ExtraInput, 38, 0);
cycles(Part::ManyInputs, -4, 0);
cycles(Part::ExtraDecoder, 9, 0);
cycles(Part::ExtraOutput, 7, 0);
cycles(Part::ManyOutputs, -4, 0);
cycles(Part::Slot, 9, 0);
cycles(Part::Copy, 10, -1);
cycles(Part::Probe, 10, -1);
cycles(Part::Term, 9, 0);
cycles(Part::Row, 32, -1);
cycles(Part::LearnedTerm, 17, 0);
cycles(Part::LearnedRow, 37, -1);
cycles(Part::Sent, 73, 0);
cycles(Part::Received, 54, 0);
cycles(Part::SearchStep, 12, 0);
cycles(Part::Search, 0, 0);
