#include "fuzz/ticket.h"

FUZZ(check_ticket)
