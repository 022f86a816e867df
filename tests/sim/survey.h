// A survey at the peers: what src/etcd/survey.cpp would make of the model's answers.
#pragma once

#include "sim/world.h"

namespace sim {

// Starts a survey, for the local facts that the process has just read.
void begin_look(World& world, Pod& pod, Process& process, bool with_leaders);
// Takes in some of the answers that are out, or in a quick look all. Returns whether the survey is complete.
bool hear_answers(World& world, Pod& pod, Process& process);
// Hands the lists of the last survey back.
void forget_look(Process& process);

}  // namespace sim
