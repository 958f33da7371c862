/** CSV and JSON files as typed rows in DuckDB. */
@NullMarked
package dev.cadastre.internal.load.text;

import org.jspecify.annotations.NullMarked;
