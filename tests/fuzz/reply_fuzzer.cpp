#include "fuzz/reply.h"

FUZZ(check_reply)
