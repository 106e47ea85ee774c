/* Makes OpenSSL safe for the way that libnats 3.4 uses it. */
#pragma once

/* Call it before any thread or connection exists. */
void shared_tls_prepare(void);
