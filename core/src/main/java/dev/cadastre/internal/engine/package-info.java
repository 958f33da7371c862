/** DuckDB: one scan builder and one file writer. */
@NullMarked
package dev.cadastre.internal.engine;

import org.jspecify.annotations.NullMarked;
