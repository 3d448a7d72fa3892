#include <string>
#include <vector>

#include "tools/cli/console.h"
#include "tools/cli/program.h"

int main(int argc, char** argv) {
  rankfold::StartConsole();
  const auto [status, message] =
      rankfold::RunProgram(std::vector<std::string>(argv + 1, argv + argc));
  if (status != 0) rankfold::LogError(message);
  return status;
}
