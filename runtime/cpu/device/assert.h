// The shim defines assert. The C library's would end the host's process.
#pragma once
