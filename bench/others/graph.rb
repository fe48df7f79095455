# Objects, blocks and hashes: breadth-first searches of a random graph.
Node = Struct.new(:name, :edges)
random = Random.new(1)
nodes = Array.new(20_000) { |i| Node.new("n#{i}", []) }
nodes.each { |node| 5.times { node.edges << nodes.sample(random: random) } }
depths = nodes.first(30).map do |start|
  seen = { start.name => 0 }
  queue = [start]
  while (node = queue.shift)
    node.edges.reject { |edge| seen.key?(edge.name) }.each do |edge|
      seen[edge.name] = seen[node.name] + 1
      queue << edge
    end
  end
  seen.values.max
end
puts depths.sum
