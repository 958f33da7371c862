/** Runs and explains queries, over only the files that they need. */
@NullMarked
package dev.cadastre.internal.query;

import org.jspecify.annotations.NullMarked;
