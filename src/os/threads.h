/* Starting threads, and waiting for them. */
#ifndef BL_OS_THREADS_H
#define BL_OS_THREADS_H

#include <pthread.h>

#include "base/error.h"

/* The cores that this process may run on. At least 1. */
unsigned bl_core_count(void);

/* The new thread blocks all signals, so that they go to the application's threads. */
BL_MUST_USE bl_status bl_thread_start(pthread_t *thread, void *(*run)(void *), void *user,
                                      bl_error *err);

/* A condition that bl_condition_wait_ms can wait for. */
void bl_condition_init(pthread_cond_t *condition);
void bl_condition_wait_ms(pthread_cond_t *condition, pthread_mutex_t *lock, int timeout_ms);

#endif
