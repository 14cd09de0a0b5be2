// On the CPU device, cuda::std is the host's standard library.
#pragma once

namespace cuda {
namespace std = ::std;
}
