/* What the encoder and the decoder of records agree on, beyond the kernel's own layout. */
#ifndef EVENT_RECORD_WIRE_H
#define EVENT_RECORD_WIRE_H

/* No device has this number. In our own files it says that the generation is a hash of the code. */
#define MAJOR_OF_CODE_HASH 0xc0de0000U

#endif
