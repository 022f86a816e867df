#include "fuzz/settings.h"

FUZZ(check_settings)
