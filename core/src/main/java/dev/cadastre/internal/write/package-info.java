/** Arranges rows by a layout, and writes them as checked Parquet files. */
@NullMarked
package dev.cadastre.internal.write;

import org.jspecify.annotations.NullMarked;
