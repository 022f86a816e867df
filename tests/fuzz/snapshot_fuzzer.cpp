#include "fuzz/snapshot.h"

FUZZ(check_snapshot)
