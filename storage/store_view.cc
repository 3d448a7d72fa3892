#include "storage/store_view.h"
