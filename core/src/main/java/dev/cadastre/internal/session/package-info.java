/** What a run holds open: DuckDB, the clock, the cache and the settings. */
@NullMarked
package dev.cadastre.internal.session;

import org.jspecify.annotations.NullMarked;
