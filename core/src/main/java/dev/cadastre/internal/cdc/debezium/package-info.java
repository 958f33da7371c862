/** Reads Debezium's events. */
@NullMarked
package dev.cadastre.internal.cdc.debezium;

import org.jspecify.annotations.NullMarked;
