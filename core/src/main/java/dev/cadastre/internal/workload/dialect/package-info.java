/** Respells other engines' SQL for DuckDB. */
@NullMarked
package dev.cadastre.internal.workload.dialect;

import org.jspecify.annotations.NullMarked;
