/** DuckDB: connections, types, values and scans. */
@NullMarked
package dev.cadastre.internal.engine;

import org.jspecify.annotations.NullMarked;
