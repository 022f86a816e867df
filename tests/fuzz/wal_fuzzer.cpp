#include "fuzz/wal.h"

FUZZ(check_wal)
