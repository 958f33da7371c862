package dev.cadastre.internal.layout;

import java.util.List;

/**
 * The layout chosen for a log.
 *
 * @param routing where the whole sample's rows go under it
 * @param predicted what new queries with the log's habits will read
 * @param candidates the strategies compared, the winner first
 */
public record Choice(Layout layout, Routing routing, Share predicted, List<Candidate> candidates) {}
