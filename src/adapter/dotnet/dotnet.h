#pragma once

#define DOTNET_PROVIDER "dotnet"

extern const struct provider dotnet_provider;
