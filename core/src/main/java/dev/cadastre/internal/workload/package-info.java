/** Turns queries, and logs of them, into filters. */
@NullMarked
package dev.cadastre.internal.workload;

import org.jspecify.annotations.NullMarked;
