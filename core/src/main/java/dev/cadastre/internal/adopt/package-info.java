/** Makes Iceberg tables of Parquet files where they lie. */
@NullMarked
package dev.cadastre.internal.adopt;

import org.jspecify.annotations.NullMarked;
