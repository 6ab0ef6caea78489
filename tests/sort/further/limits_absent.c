#include "sort/further/further.h"

void lower_limits(bool lowered)
{
    (void)lowered;
}
