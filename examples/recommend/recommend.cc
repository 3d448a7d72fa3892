// Reads ratings into an index, fits a model, and prints the best items for one user.
#include <rankfold/api/build.h>
#include <rankfold/api/ingest.h>
#include <rankfold/api/recommend.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: recommend INDEX RATINGS USER\n";
    return 2;
  }
  try {
    const rankfold::Context context;
    rankfold::Ingest(argv[1], rankfold::IngestKind::kRatings, {argv[2]}, {}, context);
    rankfold::Index index(argv[1]);
    rankfold::Build(index, {}, context);

    rankfold::RecommendOptions options;
    options.profile.user = argv[3];
    options.list.top = 5;
    rankfold::Recommend(*index.snapshot(), options, context, [](const rankfold::Answer& answer) {
      for (const rankfold::Hit& hit : answer.results)
        std::cout << hit.id << ' ' << hit.score << '\n';
    });
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
