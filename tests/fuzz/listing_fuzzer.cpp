#include "fuzz/listing.h"

FUZZ(check_listing)
