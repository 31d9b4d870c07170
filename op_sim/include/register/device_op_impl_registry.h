#pragma once

#error "tiling sink is not modelled; tile on the host"
