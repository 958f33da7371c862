/** Parquet footers, types, pages and bloom filters. */
@NullMarked
package dev.cadastre.internal.parquet;

import org.jspecify.annotations.NullMarked;
