#include "storage/formats/batch.h"
