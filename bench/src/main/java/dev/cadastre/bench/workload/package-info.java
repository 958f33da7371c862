/** The queries that layouts are learned from and scored on. */
@NullMarked
package dev.cadastre.bench.workload;

import org.jspecify.annotations.NullMarked;
