/** MERGE, UPDATE and DELETE. */
@NullMarked
package dev.cadastre.internal.merge;

import org.jspecify.annotations.NullMarked;
